"""What GitLab's predefined variables say about the base commit."""

from collections.abc import Mapping

from evalgate.git.repository import Repository


def gitlab_base(environment: Mapping[str, str], folder: str) -> str | None:
    """The commit to compare with, or None outside GitLab CI."""
    # Only a merged-results pipeline has the first.
    for name in ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        if commit := environment.get(name):
            return commit
    default = environment.get("CI_DEFAULT_BRANCH")
    repository = Repository.around(folder)
    if not default or repository is None:
        return None
    if environment.get("CI_COMMIT_BRANCH") == default and repository.resolve("HEAD") == environment.get(
        "CI_COMMIT_SHA"
    ):
        # All zeros in a scheduled or manual pipeline, which brings no change.
        before = environment.get("CI_COMMIT_BEFORE_SHA", "")
        return before if before.strip("0") else "HEAD"
    tip = repository.obtain(f"origin/{default}")
    return repository.merge_base(tip) or tip
