- id: sterling
  name: Sterling
  description: Fails on a warning that the uncommitted change brings. Needs `sterling` on PATH.
  entry: sterling pr --base HEAD --no-model --fail-on warning
  language: system
  files: (?i)\.(cs|razor|cshtml)$
  pass_filenames: false
