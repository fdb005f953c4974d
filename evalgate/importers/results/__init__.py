"""Result files of any tool, as rows."""
