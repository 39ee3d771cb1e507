name: hookd check
description: Checks a change against the project's guards, and shows the decisions that it touches.

inputs:
  base:
    description: The revision to compare with. By default it follows from the event. Set the checkout's fetch-depth to 0.
    default: ""
  strict:
    description: Whether to fail when the change breaks a guard.
    default: "false"
  guards-only:
    description: Whether to run only the guards, and make no guesses. That needs a far smaller install.
    default: "false"
  model:
    description: Whether to download the embedding model (23 MB) for the guesses. Without it, they go by names alone.
    default: "true"

runs:
  using: composite
  steps:
    - name: Check the change against recorded decisions
      shell: sh
      env:
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        GUARDS_ONLY: ${{ inputs.guards-only }}
        MODEL: ${{ inputs.model }}
      run: sh "$GITHUB_ACTION_PATH/scripts/github-action.sh"
