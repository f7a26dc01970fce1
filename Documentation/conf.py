# SPDX-License-Identifier: MIT
# Sphinx's settings, for `make manual`.  No extensions: some pages also go into the kernel's manual.

project = "perfmon2"
html_title = "perfmon2 for today's Linux"
html_show_copyright = False
html_theme_options = {"page_width": "1200px"}

highlight_language = "none"
# They would turn an option's two hyphens into a dash.
smartquotes = False
