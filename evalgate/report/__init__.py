"""Results as documents, and documents as text, Markdown or HTML."""
