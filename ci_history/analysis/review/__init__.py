"""What an edit of the workflow files would have done to the stored runs."""
