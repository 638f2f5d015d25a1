"""The container of a pack: named entries, and compressed pieces that they share. It knows no cassettes."""
