import { type RefObject, useCallback, useEffect, useLayoutEffect, useState } from 'react';
import { useParams, useSearchParams } from 'react-router';
import type { NamedId } from '@/api/ids';

/** The project, domain and name in the page's URL. Missing ones are empty. */
export function useNamed(): NamedId {
  const { project = '', domain = '', name = '' } = useParams();
  return { project, domain, name };
}

/** State that is kept in the URL, so that a link or a reload shows the same view. Empty values are left out. */
export function useAddress() {
  const [params, setParams] = useSearchParams();
  const change = useCallback(
    (changes: Record<string, string>, { replace = true } = {}) => {
      const next = new URLSearchParams(location.search);
      for (const [key, value] of Object.entries(changes)) {
        if (value) next.set(key, value);
        else next.delete(key);
      }
      setParams(next, { replace });
    },
    [setParams],
  );
  return { read: (key: string) => params.get(key) ?? '', change };
}

/** The present time. Without a period, it is as of the latest render. */
export function useNow(period: number | false): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (period === false) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), period);
    return () => clearInterval(timer);
  }, [period]);
  return Date.now();
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Turboprop`;
  }, [title]);
}

export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    setWidth(target.clientWidth);
    const observer = new ResizeObserver(() => setWidth(target.clientWidth));
    observer.observe(target);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

/** Acts on a key that is pressed anywhere but in a dialog or a field. */
export function useShortcut(key: string, act: () => void): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const isTaken = event.target instanceof Element && event.target.closest('dialog, input, textarea, select');
      if (event.key !== key || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    }
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, [key, act]);
}
