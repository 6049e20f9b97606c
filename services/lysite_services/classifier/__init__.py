"""The classifier role: from columns to the scores of some kinds of member."""
