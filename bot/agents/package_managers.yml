# What a package manager's name stands for under `network.allow`: the `hosts` that it downloads
# from by default, and those that the shell command under `ask` prints, as names or URLs.
# That command runs outside any repository, and "$1" is Gantry's own Python.

pip: &python
  ask: >-
    code='from pip._internal.models.index import PyPI as i; print(i.netloc, i.file_storage_domain)';
    "$1" -I -c "$code" || python3 -I -c "$code"
uv: *python
poetry: *python

npm: &node
  ask: npm config get registry --no-update-notifier --logs-max=0
pnpm: *node
yarn:
  <<: *node
  hosts: [registry.yarnpkg.com, repo.yarnpkg.com]

cargo:
  hosts: [crates.io, index.crates.io, static.crates.io]
go:
  hosts: [proxy.golang.org, sum.golang.org]
maven:
  hosts: [repo.maven.apache.org, repo1.maven.org]
gradle:
  hosts:
    - repo.maven.apache.org
    - plugins.gradle.org
    - plugins-artifacts.gradle.org
    - services.gradle.org
bundler:
  hosts: [rubygems.org, index.rubygems.org]
nuget:
  hosts: [api.nuget.org, globalcdn.nuget.org]
composer:
  hosts: [repo.packagist.org, packagist.org]
