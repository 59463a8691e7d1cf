from audit_spider.cli import main

main()
