#!/bin/sh
# 회의록에서 담당자나 기한이 빠진 할 일을 줄 번호와 함께 출력합니다.
set -eu

awk '
	/^- \[ \]/ && !(/담당: [^,)]/ && /기한: [0-9]/) { print FNR ": " $0; missing = 1 }
	END { exit missing }
' "${1:?사용법: check-actions.sh 회의록.md}"
