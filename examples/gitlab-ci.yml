# For suites with a `command` and `history = true`. Put the model's key in a masked CI/CD variable.
default:
  image: python:3.12
  before_script:
    - pip install -r requirements.txt git+https://github.com/OWNER/evalgate@v0.2.0

evalgate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - evalgate run --fail-on block --evidence evidence.json.gz
  after_script:
    - evalgate reproduce evidence.json.gz --fail-on never -o report.html
    - evalgate reproduce evidence.json.gz --fail-on never -o junit.xml
  artifacts:
    when: always
    expose_as: evalgate report
    paths: [report.html, evidence.json.gz]
    reports:
      junit: junit.xml

# HISTORY_TOKEN is a protected variable: an access token with the scope write_repository.
evalgate-record:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - env -u HISTORY_TOKEN evalgate run --max-extra 0 --fail-on never
    - git remote set-url --push origin "https://oauth2:$HISTORY_TOKEN@$CI_SERVER_HOST/$CI_PROJECT_PATH.git"
    - evalgate record --push
