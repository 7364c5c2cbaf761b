//! Finding the user's .NET SDK, and compiling the server with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use crate::error::{Context, Error, Result};
use crate::settings::user_cache_folder;
use crate::text::{clip, digest};

const SERVER: &str = include_str!("Server.cs");
const OLDEST_SDK: u32 = 8;

pub struct Sdk {
    dotnet: PathBuf,
    /// Such as `…/sdk/10.0.100`.
    folder: PathBuf,
    /// The reference assemblies of the framework, then those of ASP.NET where they are installed.
    packs: Vec<PathBuf>,
}

impl Sdk {
    pub async fn find() -> Result<Self> {
        let in_root = std::env::var_os("DOTNET_ROOT")
            .map(|root| Path::new(&root).join(format!("dotnet{}", std::env::consts::EXE_SUFFIX)));
        let dotnet = in_root.filter(|path| path.is_absolute() && path.is_file()).unwrap_or_else(|| "dotnet".into());
        let listing =
            dotnet_command(&dotnet).arg("--list-sdks").output().await.map(|output| output.stdout).unwrap_or_default();
        // Each line reads `VERSION [FOLDER]`, the newest last.
        let newest = String::from_utf8_lossy(&listing).lines().last().and_then(|line| {
            let (version, folder) = line.trim().strip_suffix(']')?.split_once(" [")?;
            Some((
                numbers(version).first().copied().filter(|major| *major >= OLDEST_SDK)?,
                Path::new(folder).join(version),
            ))
        });
        let Some((major, folder)) = newest else {
            return Err(Error::failed(format!(
                "--roslyn needs the .NET SDK {OLDEST_SDK} or later, and none was found: install it from \
                 https://dotnet.microsoft.com/download, and put dotnet on PATH or set DOTNET_ROOT"
            )));
        };
        let pack = |name: &str| {
            let versions = fs::read_dir(folder.parent()?.with_file_name("packs").join(name)).ok()?.flatten();
            let versions = versions.map(|entry| (numbers(&entry.file_name().to_string_lossy()), entry.path()));
            let (_, newest) = versions.filter(|(version, _)| version.first().is_some_and(|own| *own <= major)).max()?;
            Some(fs::read_dir(newest.join("ref")).ok()?.next()?.ok()?.path())
        };
        let packs = ["Microsoft.NETCore.App.Ref", "Microsoft.AspNetCore.App.Ref"].into_iter().map_while(pack).collect();
        Ok(Self { dotnet, folder, packs })
    }

    /// The command that starts the server, which is compiled on first use.
    pub async fn server(&self) -> Result<Command> {
        let cache =
            user_cache_folder().ok_or_else(|| Error::failed("there is no cache folder to build the server in"))?;
        let built = cache.join(format!("roslyn-{}", digest(&[SERVER, &self.folder.to_string_lossy()])));
        if !built.join("Server.dll").is_file() {
            self.build(&cache, &built).await?;
        }
        let mut command = dotnet_command(&self.dotnet);
        command
            .arg(built.join("Server.dll"))
            .arg(self.compiler())
            .arg(self.folder.join("Sdks/Microsoft.NET.Sdk/analyzers"))
            .args(&self.packs);
        Ok(command)
    }

    fn compiler(&self) -> PathBuf {
        self.folder.join("Roslyn").join("bincore")
    }

    async fn build(&self, cache: &Path, built: &Path) -> Result<()> {
        let cannot_build = format!("cannot build the server in {}", cache.display());
        let framework =
            self.packs.first().ok_or_else(|| Error::failed("the SDK has no Microsoft.NETCore.App.Ref pack"))?;
        let prepare = || {
            fs::create_dir_all(cache)?;
            let stage = tempfile::tempdir_in(cache)?;
            let assemblies = fs::read_dir(framework)?
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| path.extension().is_some_and(|end| end == "dll"));
            let roslyn = ["Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"]
                .map(|name| self.compiler().join(name));
            // So many paths would not fit a command line on Windows.
            let references: String =
                assemblies.chain(roslyn).map(|path| format!("-r:\"{}\"\n", path.display())).collect();
            fs::write(stage.path().join("references.rsp"), references)?;
            fs::write(stage.path().join("Server.cs"), SERVER)?;
            // The compiler's own settings name a runtime that is sure to be there.
            fs::copy(self.compiler().join("csc.runtimeconfig.json"), stage.path().join("Server.runtimeconfig.json"))?;
            std::io::Result::Ok(stage)
        };
        let stage = prepare().or_failed(&cannot_build)?;
        let mut compile = dotnet_command(&self.dotnet);
        compile.current_dir(stage.path()).arg(self.compiler().join("csc.dll"));
        compile.args([
            "-nologo",
            "-optimize",
            "-nullable:enable",
            "-warn:0",
            "-out:Server.dll",
            "@references.rsp",
            "Server.cs",
        ]);
        let output = compile.output().await.or_failed(&cannot_build)?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(if output.stdout.is_empty() { &output.stderr } else { &output.stdout });
            return Err(Error::failed(format!("{cannot_build}: {}", clip(said.trim(), 400))));
        }
        // One rename publishes it, and another run may have been quicker.
        fs::rename(stage.path(), built)
            .or_else(|cause| built.join("Server.dll").is_file().then_some(()).ok_or(cause))
            .or_failed(&cannot_build)
    }
}

/// It runs outside the reviewed folder, whose `global.json` could name an SDK of its own.
fn dotnet_command(dotnet: &Path) -> Command {
    let mut command = Command::new(dotnet);
    command.current_dir(std::env::temp_dir()).stdin(Stdio::null()).kill_on_drop(true);
    command.envs(
        ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "DOTNET_CLI_TELEMETRY_OPTOUT", "DOTNET_NOLOGO"]
            .map(|name| (name, "1")),
    );
    command
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}
