"""HTTP tools from a curl command or an OpenAPI document."""
