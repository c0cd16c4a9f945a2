"""The MCP server: a surface beside the command line, over the same workflows."""
