"""Finding texts that share words, among many, without comparing every pair."""
