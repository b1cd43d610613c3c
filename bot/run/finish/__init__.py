"""The end of a run: fold main in, prove that nothing was lost, and repair what was."""
