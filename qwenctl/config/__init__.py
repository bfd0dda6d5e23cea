"""What qwenctl keeps on disk and in the keyring."""
