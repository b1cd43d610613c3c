"""Give a verdict to each change that a merge lacks, and to what its resolver wrote."""
