"""The components of an arm, and the pipeline that runs them."""
