"""The same over 64 batches of 8, where Python's calls are the limit and overlap adds to them."""

import classify
import program
import torch

program.main(lambda fixes: classify.classify(fixes, 64, 8), torch.cuda.nvtx.range)
