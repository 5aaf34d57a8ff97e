"""Everything that the bot says: statuses, captions, menus, and their wording in each language."""
