- id: hookd-check
  name: Check the change against the project's guards
  description: Fails when the staged change breaks a guard in .hookd/guards/, or uses a name that a record forbids.
  entry: hookd check --staged --strict --guards-only
  language: python
  pass_filenames: false
  always_run: true
  verbose: true # A check that passes may still list waivers, or say that nothing was staged.
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0" # Earlier versions do not know this stage's name.
