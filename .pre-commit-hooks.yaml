# Each hook reads the index itself and always runs, because pre-commit passes no deleted file to a hook.
- id: evalgate-lint
  name: evalgate lint
  description: Refuse a commit in which a rubric has an error.
  entry: evalgate hook lint
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: evalgate-pack
  name: evalgate pack
  description: Refuse a commit in which a pack does not match its traces and incidents.
  entry: evalgate hook pack
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: evalgate-gate
  name: evalgate gate
  description: Refuse a commit that the gate blocks. A warning is shown and passes.
  entry: evalgate hook gate
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
