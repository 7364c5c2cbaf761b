# Add to .gitlab-ci.yml, and put in the owner of your copy of Sterling's repository.
# For a model, set STERLING_ENDPOINT, STERLING_MODEL and STERLING_API_KEY as CI/CD variables.
sterling:
  image: buildpack-deps:bookworm-scm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    STERLING_RELEASE: https://github.com/OWNER/sterling/releases/download/v0.1.0
  cache:
    key: sterling-$CI_COMMIT_REF_SLUG
    paths: [.sterling-cache]
    when: always
  before_script:
    - curl -fsSL "$STERLING_RELEASE/sterling-Linux-X64.tar.gz" | tar -xz -C /usr/local/bin
  script:
    - >
      sterling pr --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --head "$CI_COMMIT_SHA" --fail-on warning
      --cache-dir .sterling-cache --also gitlab=sterling-quality.json
  artifacts:
    when: always
    reports:
      codequality: sterling-quality.json
