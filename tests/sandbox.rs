//! An empty folder in which to run the `whilom` binary.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// Only to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub struct Sandbox(tempfile::TempDir);

/// How a call ended.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// Nothing if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// The binary, ready to run in this folder whatever the tester's own settings are.
    pub fn command(&self, arguments: &[impl AsRef<str>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_whilom"));
        command.args(arguments.iter().map(AsRef::as_ref)).current_dir(&self.0);
        for setting in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "PAGER", "LESS"] {
            command.env_remove(setting);
        }
        command.env("WHILOM_HISTORY", self.path("history"));
        command
    }

    /// Runs the binary to its end, with `input` as its stdin.
    pub fn call(&self, arguments: &[impl AsRef<str>], input: impl AsRef<[u8]>) -> Outcome {
        // Files, unlike pipes, never fill up while nobody reads them.
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).unwrap();
        let mut command = self.command(arguments);
        command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let code = wait(&mut command.spawn().unwrap()).code();
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Outcome { code, stdout, stderr }
    }

    /// What `whilom info` says of a world.
    pub fn info(&self, world: &str) -> serde_json::Value {
        serde_json::from_str(&self.call(&["info", world, "--format", "json"], "").success()).unwrap()
    }
}

impl Outcome {
    /// The stdout of a call that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "the call failed:\n{}", self.stderr);
        self.stdout
    }
}

/// Waits for a process to end, and kills one that hangs.
pub fn wait(child: &mut Child) -> ExitStatus {
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            return status;
        }
        if started.elapsed() > PATIENCE {
            child.kill().unwrap();
            panic!("whilom did not end in {PATIENCE:?}");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
