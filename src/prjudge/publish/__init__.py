"""The status, comment, label and approval, and the events that call for them. Only this writes."""
