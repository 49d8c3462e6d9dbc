wend_pytest(schemas test_schemas.py)
wend_pytest(formats test_formats.py)
wend_pytest(cli_commands test_cli_commands.py)
wend_pytest(cli_find test_cli_find.py)
wend_pytest(cli_load test_cli_load.py LABELS threads)
wend_pytest(balancer test_balancer.py LABELS threads)

# These check files, tools and other languages, to which a sanitizer adds nothing.
if(NOT WEND_SANITIZE)
    wend_pytest(deployment test_deployment.py)
    if(WEND_INSTALL)
        wend_pytest(packages test_packages.py)
    endif()
endif()
