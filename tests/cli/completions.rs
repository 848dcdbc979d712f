//! `ribo completions`.

use crate::folder::Folder;

#[test]
fn every_shell_gets_a_script_with_the_subcommands() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = Folder::new().ok(&format!("completions {shell}"));
        assert!(["inspect", "uninstall", "allow-read"].iter().all(|it| script.contains(it)));
    }
    assert_eq!(Folder::new().output("completions dos").status.code(), Some(2));
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_subcommands_options_and_values() {
    let folder = Folder::new();
    folder.write("ribo.bash", folder.ok("completions bash")).write(
        "complete.bash",
        r#"source ribo.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _ribo_files_first ribo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf %s "${COMPREPLY[*]}""#,
    );
    let complete = |line: &str| {
        let mut bash = folder.command_of("bash".into(), &format!("complete.bash {line}"));
        crate::folder::text(&bash.output().unwrap().stdout)
    };
    assert_eq!(complete("ribo ins"), "inspect install");
    assert_eq!(complete("ribo store v"), "verify");
    // With nothing on offer, bash completes files.
    assert_eq!(complete("ribo run ''"), "");
    assert_eq!(complete("ribo run --tier ''"), "auto interp native");
    assert_eq!(complete("ribo test --fil"), "--filter");
    assert_eq!(complete("ribo run --tier n"), "native");
}
