"""Every word that is sent to a language model, as Jinja templates."""
