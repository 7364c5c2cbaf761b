# Put in the owner of your copy of Sterling's repository, and run this as a pull request's build.
# For a model, set STERLING_ENDPOINT and STERLING_MODEL as variables, and modelKey as a secret.
trigger: none
pr: [main]

pool:
  vmImage: ubuntu-latest

variables:
  sterlingRelease: https://github.com/OWNER/sterling/releases/download/v0.1.0

steps:
  - checkout: self
    fetchDepth: 0
  - task: Cache@2
    inputs:
      key: 'sterling | "$(Build.BuildId)"'
      restoreKeys: sterling
      path: $(Pipeline.Workspace)/sterling-cache
  - bash: |
      set -euo pipefail
      curl -fsSL "$STERLINGRELEASE/sterling-Linux-X64.tar.gz" | tar -xz -C "$AGENT_TEMPDIRECTORY"
      echo "##vso[task.prependpath]$AGENT_TEMPDIRECTORY"
    displayName: Install Sterling
  # The checkout is a merge commit: its first parent is the target, its second the pull request.
  - bash: |
      mkdir -p "$PIPELINE_WORKSPACE/sterling-cache"
      sterling pr --base HEAD^1 --head HEAD^2 --format azure --fail-on warning \
        --cache-dir "$PIPELINE_WORKSPACE/sterling-cache"
    displayName: Review
    env:
      STERLING_API_KEY: $(modelKey)
