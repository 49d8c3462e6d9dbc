wend_pytest(schemas test_schemas.py)
