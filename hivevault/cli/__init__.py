"""Arguments in, output out. A command's module is imported only when it is called."""
