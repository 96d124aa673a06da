import { useEffect } from 'react'
import { openDialog } from '../../components/Dialog.tsx'
import { Backfill } from '../../dialogs/Backfill.tsx'
import { Repair } from '../../dialogs/Repair.tsx'
import { Reingest } from '../../dialogs/TakeBack.tsx'
import { navigate, replaceRoute, useParams } from '../../lib/route.ts'
import { isBlocked, useStatus } from '../../status/context.ts'
import { Problems } from '../../status/Problems.tsx'
import { Recent } from '../../status/Recent.tsx'
import { Summary } from '../../status/Summary.tsx'
import { BackfillProgress, Today } from './Delivery.tsx'
import { Directories } from './Directories.tsx'

/** The tray and the popover ask for a dialog through the route. */
function useRequestedDialog() {
  const { backfill, reingest, repair } = useParams('overview')
  const title = useStatus().recent.find(({ session }) => session === reingest)?.title
  useEffect(() => {
    if (reingest) openDialog(<Reingest session={reingest} title={title} />)
    else if (backfill !== undefined) openDialog(<Backfill directory={backfill} />)
    else if (repair !== undefined) openDialog(<Repair />)
    else return
    replaceRoute('overview')
  }, [backfill, reingest, repair, title])
}

export function Overview() {
  useRequestedDialog()
  const blocked = isBlocked(useStatus())
  return (
    <div className="page-body">
      <div className="page-column">
        <h1 className="unseen">Overview</h1>
        <Summary />
        <Problems open={navigate} />
        <BackfillProgress />
        <div className="columns" hidden={blocked}>
          <div className="stack loose">
            <Directories />
            <Today />
          </div>
          <Recent open={navigate} />
        </div>
      </div>
    </div>
  )
}
