- id: hookd-check
  name: Check the change against recorded decisions
  description: Fails when the staged change uses something that a decision record rejects.
  entry: hookd check --staged --strict
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
