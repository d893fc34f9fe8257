//! Has the linker lay out the program so that a call touches few pages and little stays in memory, where that is known to work.

use std::{env::var, fs, path::Path, process::Command};

/// The first that reads a packed table of relocations. Unpacked, ours takes 1.4 MB.
const FIRST_GLIBC: (u32, u32) = (2, 36);
/// A function goes where the first that matches it says.
const SCRIPTS: [&str; 2] = ["hot-code.ld", "rare-code.ld"];

fn main() {
    SCRIPTS.iter().for_each(|script| println!("cargo::rerun-if-changed={script}"));
    let is_for_this_system =
        var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu") && var("HOST") == Ok(target));
    let has_usual_linker =
        var("RUSTC_LINKER").is_err() && !var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().contains("link");
    if is_for_this_system && has_usual_linker && glibc_version() >= Some(FIRST_GLIBC) {
        prefer_static_libstdcxx();
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
        for script in SCRIPTS {
            println!("cargo::rustc-link-arg-bins=-T{}/{script}", env!("CARGO_MANIFEST_DIR"));
        }
    }
}

/// The encoding detector uses a few functions of libstdc++, and loading the shared library costs every process memory.
/// The linker takes the first directory that has either form. Without the archive, the shared library is used.
fn prefer_static_libstdcxx() {
    let Ok(output) = Command::new("cc").arg("-print-file-name=libstdc++.a").output() else { return };
    let Ok(output_directory) = var("OUT_DIR") else { return };
    let archive = String::from_utf8_lossy(&output.stdout);
    if fs::copy(archive.trim(), Path::new(&output_directory).join("libstdc++.a")).is_ok() {
        println!("cargo::rustc-link-search=native={output_directory}");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let (major, minor) = str::from_utf8(&output.stdout).ok()?.trim().strip_prefix("glibc ")?.split_once('.')?;
    major.parse().ok().zip(minor.parse().ok())
}
