"""The Yellow River paper's interpolated maps and its protocol. Its networks are in `reconstruct.networks`."""
