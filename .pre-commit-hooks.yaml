- id: sterling
  name: Sterling
  description: Fails on a warning that the staged change brings. Needs `sterling` on PATH.
  entry: sh -c 'git diff --cached --text --no-color --no-ext-diff | sterling pr --diff - --no-model --fail-on warning'
  language: system
  files: (?i)\.(cs|razor|cshtml)$
  pass_filenames: false
