/* Linux maps a program's code in large pieces. Setting apart what a gateway seldom runs keeps it out of memory.
   A symbol spells each name in its path with its length, as in `15toolbay_gateway5relay`. That of a generic function ends
   in the crate that it was compiled for, which a `?` after the crate's name leaves out. */
SECTIONS {
  /* The patterns below would catch these too, which every gateway runs. `valgrind --tool=callgrind` shows them. */
  .text.exceptions : {
    *(.text.*builtins5paths7in_home* .text.*17is_of_search_mode* .text.*tool_search6set_up* .text.*12augment_args*)
    *(.text.*19augment_subcommands* .text.*3Arg12value_parser* .text.*EnumValueParser* .text.*13join_metatool*)
    *(.text.*metatool3app8variable* .text.*5Vault3new* .text.*8redactor* .text._R*_3url6parser* .text._R*_3urlNt*)
    *(.text.*OPENSSL_cpuid_setup* .text.*do_library_init* .text.*CRYPTO_STATIC_MUTEX* .text.*get_required_usage_from*)
    *(.text.*textwrap4wrap* .text.*7raw_vec* .text._R*core3fmt*7Display3fmt* .text.*insertion_sort_shift_left*toolbay_wire*)
    *(.text.*rand_thread_local_state* .text.*tree_jitter_free* .text.*7file_id*5Debug* .text.*3fmt3num*5Debug* .text.*3fmtRy*5Debug*)
    /* Functions with the same code are merged under any one of their names. */
    *(.text.*9drop_slow* .text.*8hash_one* .text.*5Clone5clone* .text.*_4core5error5Error5cause* .text.*8Iterator3nth*)
    *(.text.*drop_glue*toolbay_agent8endpoint* .text.*drop_glue*plan_command* .text.*drop_glue*reqwest7connect6sealed*)
    *(.text.*drop_glue*HubVitals* .text.*drop_glue*close_port* .text.*PgTypeInfo*4Drop4drop* .text.*drop_glue*3zip3Zip*toolbay_gateway*)
    *(.text.*BlockingTask*reading_of* .text.*begin_short_backtrace* .text.*8LazyLock*4Drop4drop* .text.*16drop_inner_table*)
    *(.text.*drop_glue*6Stream*6Either* .text.*9Arguments*5Debug3fmt* .text._RNvX*6filter*toolbay_agent* .text._RNvX*6filter*6redact*)
  }
  .text.rare : {
    /* Documents and their search */
    *(.text.*hayro* .text.*zune_* .text.*moxcms* .text.*pxfm* .text.*read_fonts* .text.*skrifa* .text.*kurbo* .text.*brotli*)
    *(.text.*html5gum* .text.*quick_xml* .text.*_3zip* .text.*zlib_rs* .text.*pulldown_cmark* .text.*compact_enc_det*)
    *(.text.*toolbay_search* .text.*rten_* .text.*fearless_simd* .text.*rayon_core* .text.*rust_stemmers* .text.*rusqlite*)
    *(.text.*regex_* .text.*aho_corasick* .text.*globset* .text.*_6ignore* .text.*_7inotify* .text.*_6notify?*)
    /* The built-ins, schemas' patterns, and editing the config */
    *(.text.*toolbay_builtins* .text.*regress* .text.*slice4sort* .text.*jsonc_parser3cst* .text.*encoding_rs7variant*)
    *(.text.*backing8transfer* .text.*backing8settings* .text.*commands6config*)
    /* Other clients' configs */
    *(.text.*toml_* .text.*config7clients* .text.*hub9switching* .text.*hub6doctor*)
    /* Tool search and changed tools */
    *(.text.*hub11tool_search* .text.*dispatch6search* .text.*7similar*)
    /* The agent and its terminal */
    *(.text.*toolbay_agent* .text.*toolbay_reply* .text.*rustyline* .text.*toolbay12conversation*)
    /* Remote servers */
    *(.text.*rustls* .text.*webpki* .text.*aws_lc* .text.*reqwest* .text.*_2h2* .text.*4idna*)
    *(.text.*hyper_util6client* .text.*icu_* .text.*hub8metatool* .text.*upstream6remote*)
    *aws_lc_sys*(.text .text.*)
    /* The other end of the socket */
    *(.text.*7sharing5guest* .text.*toolbay_gateway5relay*)
    /* Signing in to servers */
    *(.text.*4rmcp?* .text.*oauth2* .text.*chacha20* .text.*poly1305* .text.*form_urlencoded*)
    *(.text.*6logins7attempt* .text.*6logins10authorizer* .text.*6logins8callback* .text.*6logins5grant*)
    *(.text.*6logins7refresh* .text.*6logins9transport* .text.*store5vault* .text.*store6logins* .text.*manager6logins*)
    /* The company's sign-in */
    *(.text.*jsonwebtoken* .text.*oidc6claims* .text.*oidc9discovery* .text.*oidc7holders* .text.*oidc4roll*)
    *(.text.*oidc12signing_keys* .text.*config4oidc*)
    /* The manager's pages */
    *(.text.*axum* .text.*5tower* .text.*matchit* .text.*serde_path_to_error* .text.*serde_urlencoded*)
    *(.text.*manager6routes* .text.*manager7entries* .text.*manager4chat* .text.*manager5tools* .text.*manager5calls*)
    *(.text.*hub7editing* .text.*hub5agent* .text.*config4edit* .text.*config7secrets*)
    /* Commands other than `serve` and `stdio` */
    *(.text.*commands5Other* .text.*commands7connect* .text.*commands6import* .text.*commands3add* .text.*commands5login*)
    *(.text.*commands4chat* .text.*commands3run* .text.*commands4logs* .text.*commands6status* .text.*commands7approve*)
    *(.text.*commands2db* .text.*commands3key* .text.*commands7builtin* .text.*commands4call* .text.*commands6accept*)
    *(.text.*commands9arguments* .text.*commands11completions* .text.*clap_complete* .text.*terminal8progress*)
    *(.text.*terminal8markdown* .text.*terminal4wrap* .text.*terminal5calls* .text.*terminal6screen* .text.*terminal5piped*)
    *(.text.*unicode_segmentation* .text.*6strsim* .text.*_3url*)
    /* A team's database */
    *(.text.*sqlx_postgres?* .text.*sqlx_core3net* .text.*7backing8database* .text.*stringprep* .text.*6whoami*)
    *(.text.*unicode_normalization* .text.*unicode_bidi* .text.*store8postgres* .text.*store6moving*)
    /* Probes, metrics and draining */
    *(.text.*prometheus_client* .text.*4dtoa* .text.*vitals7metrics* .text.*HubVitals*)
    *(.text.*4http6probes* .text.*admit_while_draining* .text.*10close_port*)
    /* Help and crashes */
    *(.text.*5Debug3fmt* .text.*clap_builder6output* .text.*gimli* .text.*addr2line* .text.*rustc_demangle* .text.*miniz_oxide*)
  }
} INSERT AFTER .text;
