"""Result files, tables and drawings."""
