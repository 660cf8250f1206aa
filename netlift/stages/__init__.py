"""What each stage of the pipeline computes, and which days are stale."""
