//! Sets up a built-in server from its entry in the config.

use std::{path::Path, time::Duration};

use toolbay_agent::Endpoint;
use toolbay_builtins::{Devops, DevopsSettings, Docs, DocsSettings, Memory};
use toolbay_config as config;
use toolbay_gateway::Builtin;
use toolbay_search::embedding::{Embedding, Source};

use crate::resolve::{LaunchResolver, expand, expand_values};

impl LaunchResolver {
    pub fn builtin(&self, builtin: config::Builtin, timeout: Duration) -> Result<Box<dyn Builtin>, String> {
        Ok(match builtin {
            config::Builtin::Devops(devops) => Box::new(Devops::new(&self.devops(devops, timeout)?)?),
            config::Builtin::Memory { file: Some(file) } => Box::new(Memory::in_file(self.path(&file)?)),
            config::Builtin::Memory { file: None } => Box::new(Memory::in_database(self.store.clone())),
            config::Builtin::Docs(docs) => Box::new(Docs::new(self.docs(&docs)?)),
        })
    }

    fn docs(&self, docs: &config::Docs) -> Result<DocsSettings, String> {
        Ok(DocsSettings {
            paths: docs.paths.iter().map(|path| self.path(path)).collect::<Result<_, _>>()?,
            forbidden: self.home.private_paths(),
            index_folder: self.home.index_folder(),
            embedding: self.embedding(&docs.embedding)?,
            reader: vec![self.program.clone().into(), "read-document".into(), "--".into()],
        })
    }

    pub fn embedding(&self, settings: &config::Embedding) -> Result<Embedding, String> {
        let expanded = |text: &Option<String>| text.as_deref().map(expand).transpose();
        let mirror = expanded(&settings.mirror)?;
        let Some((written, choice)) = settings.source.as_ref().zip(expanded(&settings.source)?) else {
            return Ok(Embedding::Automatic { mirror });
        };
        Ok(Embedding::Chosen(match &*choice {
            "none" => return Ok(Embedding::None),
            url if url.contains("://") => {
                let url = url.parse().map_err(|error| format!("has an `embedding` that is no URL: {error}"))?;
                let key = expanded(&settings.key)?
                    .or_else(|| Endpoint::key_in_variables_for(&url, &|name| std::env::var(name).ok()));
                Source::Endpoint { url, model: expanded(&settings.model)?, key: key.map(Into::into) }
            }
            path if path.starts_with(['.', '~']) || Path::new(path).is_absolute() || self.path(written)?.is_dir() => {
                Source::Folder(self.path(written)?)
            }
            _ => Source::Hub { model: choice, endpoint: mirror },
        }))
    }

    fn devops(&self, devops: config::Devops, timeout: Duration) -> Result<DevopsSettings, String> {
        let path = self.home.search_path().into_string().map(|path| ("PATH".to_owned(), path));
        let current = || self.home.commands_folder().map_err(|error| format!("has no working directory: {error}"));
        Ok(DevopsSettings {
            is_folder_chosen: devops.cwd.is_some(),
            folder: devops.cwd.map_or_else(current, |cwd| self.path(&cwd))?,
            roots: devops.roots.map(|roots| roots.iter().map(|root| self.path(root)).collect()).transpose()?,
            forbidden: self.home.private_paths(),
            allow: devops.allow,
            env: path.into_iter().chain(expand_values(devops.env)?).collect(),
            model_key: self.model_key.as_deref().and_then(|key| expand(key).ok()).filter(|key| !key.is_empty()),
            timeout,
        })
    }
}
