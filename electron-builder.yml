appId: dev.opencode-memory.app
productName: OpenCode Memory
artifactName: opencode-memory-${version}-${os}-${arch}.${ext}
icon: main/desktop/icons/app.png
publish: null

files:
  - out
  # Of the SQLite addon, only its loader and the binaries for this system.
  - '!node_modules/@photostructure/sqlite/{src,vendor,scripts,doc}'
  - '!node_modules/@photostructure/sqlite/prebuilds/!(${platform}-*)'
  - '!node_modules/node-addon-api'
  - '!**/*.map'
# The addon is prebuilt for Node-API, so it runs in any Electron as it is.
npmRebuild: false
asarUnpack:
  - '**/*.node'
extraResources:
  - from: main/desktop/shim
    to: bin
electronLanguages: [en, en-US]

electronFuses:
  runAsNode: true # The shim needs it.
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  grantFileProtocolExtraPrivileges: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  resetAdHocDarwinSignature: true

mac:
  target: dmg
  category: public.app-category.developer-tools
  extendInfo:
    LSUIElement: true
win:
  target: nsis
linux:
  target: [deb, AppImage]
  # `opencode-memory` is the command line's name.
  executableName: opencode-memory-app
  category: Development
  maintainer: The OpenCode Memory maintainers
