"""Field names as people write them."""

import re


def field_name(key: str) -> str:
    """`Output ID`, `output-id` and `OUTPUT_ID` are all `output_id`."""
    return "_".join(key.lower().replace("-", " ").replace("_", " ").split())


def snake_case(key: str) -> str:
    """The field name of a key in camel case: `expected_output`, of `expectedOutput`."""
    return field_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key))
