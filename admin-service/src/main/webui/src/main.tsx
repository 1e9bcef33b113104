import './ui/base.css';
import './ui/controls.css';
import './ui/layout.css';
import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { RouterProvider } from 'react-router/dom';
import { ApiError } from './api/http';
import { router } from './shell/routes';
import { applyTheme, storedTheme } from './shell/theme';

const client = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 2 && error instanceof ApiError && error.isTransient,
      retryDelay: 500,
      // Keep querying when the browser is offline, because a local sandbox still answers.
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
});

applyTheme(storedTheme());
createRoot(document.getElementById('root') ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={client}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  </StrictMode>,
);
