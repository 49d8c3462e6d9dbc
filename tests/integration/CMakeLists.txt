wend_pytest(schemas test_schemas.py)
wend_pytest(formats test_formats.py)
