# The package managers that `network.allow` may name. Each has a shell command that prints the hosts
# it downloads from, as URLs or as names with a dot. "$1" is Gantry's own Python.

pip: &pip |
  code='
  from pip._internal.commands import create_command
  from pip._internal.models.index import PyPI
  options, _ = create_command("download").parse_args([])
  for url in (options.index_url, *options.extra_index_urls):
      print(url, PyPI.file_storage_domain if f"//{PyPI.netloc}/" in url else "")
  '
  python3 -I -c "$code" || "$1" -I -c "$code"
uv: *pip
poetry: *pip

npm: npm config get registry --no-update-notifier
# A repository often brings its own pnpm, which reads the settings of npm.
pnpm: pnpm config get registry || npm config get registry --no-update-notifier
# Yarn 2 renamed the setting, and fails on the old name.
yarn: yarn config get registry >found && cat found || yarn config get npmRegistryServer

go: go env GOPROXY GOSUMDB | tr ',|+' '   '

maven: |
  echo '<project><modelVersion>4.0.0</modelVersion>
  <groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>' >pom.xml
  mvn --offline --batch-mode -X validate | grep -F '] Repositories (' | grep -Eo 'https?://[^ ,]+'

gradle: |
  echo 'repositories { mavenCentral(); gradlePluginPortal() }
  repositories.each { println it.url }' >build.gradle
  gradle --offline --no-daemon --quiet help | grep -E '^https?://'

# For the default source, Bundler takes the index from another host than the gems.
bundler: |
  ruby -r bundler -e 'Gem.sources.each do |source|
    uri, fetcher = Bundler.settings.mirror_for(source.to_s), Bundler::Fetcher::Base.allocate
    fetcher.define_singleton_method(:remote_uri) { uri }
    puts uri, fetcher.fetch_uri
  end'

# It wants to write beside its settings, which the sandbox shows read-only.
composer: |
  cp "$COMPOSER_HOME/config.json" .
  COMPOSER_HOME=$PWD composer config --global --list | sed -n 's/^\[repositories\..*\.url\] //p'

nuget: dotnet nuget list source --format short | sed -n 's/^E[MO]* //p'
