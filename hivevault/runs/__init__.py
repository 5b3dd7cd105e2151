"""The one way to start an agent: workspace, brief, execution and record."""
