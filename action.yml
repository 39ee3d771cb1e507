name: hookd check
description: Shows the recorded decisions that a pull request touches, beside the changed lines.

inputs:
  base:
    description: The revision to compare with. The checkout needs its history, so set fetch-depth to 0.
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  strict:
    description: Whether to fail when the change uses something that a record rejects.
    default: "false"
  model:
    description: Whether to download the embedding model (23 MB). Without it, records are matched by names alone.
    default: "true"

runs:
  using: composite
  steps:
    - name: Check the change against recorded decisions
      shell: sh
      env:
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        MODEL: ${{ inputs.model }}
      run: sh "$GITHUB_ACTION_PATH/scripts/github-action.sh"
