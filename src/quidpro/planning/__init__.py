"""Problems with several objectives, and the coverage sets that solve them."""
