"""Field names as people write them."""


def field_name(key: str) -> str:
    """`Output ID`, `output-id` and `OUTPUT_ID` are all `output_id`."""
    return "_".join(key.lower().replace("-", " ").replace("_", " ").split())
