@echo off
rem Runs the command line on the app's own Electron, so that it needs no Node.
setlocal
set ELECTRON_RUN_AS_NODE=1
set "OPENCODE_MEMORY_SHIM=%~f0"
"%~dp0..\..\OpenCode Memory.exe" "%~dp0..\app.asar\out\main\cli.js" %*
